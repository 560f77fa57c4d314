"""Proofs in steps. They are followed here and the kernel checks each inference, so nothing here is trusted."""
