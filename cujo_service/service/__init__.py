"""The running App: it joins the queue, the scan and the edges."""
