"""HTTP/2, over the connections that `http` opens."""
