"""What a network is made of and fed with. Plugins reach it through `sentilab.plugin`."""
