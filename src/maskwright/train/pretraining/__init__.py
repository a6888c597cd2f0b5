"""`train pretrain`: an encoder from raw text."""
