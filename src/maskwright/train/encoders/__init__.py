"""`train encoder`: sentence encoders, by two methods of Mingda Chen's thesis."""
