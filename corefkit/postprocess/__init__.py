"""What is made of a document's entities afterwards, whichever back-end found them."""
