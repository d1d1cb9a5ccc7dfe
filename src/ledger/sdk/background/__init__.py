"""Recording that neither raises nor waits."""
