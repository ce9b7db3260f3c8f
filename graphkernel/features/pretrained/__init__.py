"""Front ends that run a pretrained encoder. PyTorch is imported only when one of them is used."""
