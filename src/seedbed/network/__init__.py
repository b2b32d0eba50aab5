"""One trainer for fully connected networks. Start reading at `backpropagation.py`."""
