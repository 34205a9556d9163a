"""`Options: render`: a browser that finds what pages ask for and show. It gets everything from the record."""
