"""`report`: how a synthetic corpus compares with its original."""
