"""Each option, declared once. Its keyword, flag, help, check and entry in the meta file follow from that."""
