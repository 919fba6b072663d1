"""Every connector under load on a cluster, while all that they rely on fails in turn."""
