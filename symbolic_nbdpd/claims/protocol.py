"""What `worker` and `serving`, at the two ends of a pipe, agree on."""

MAX_MEMORY = 2 * 2**30  # bytes, where the system can cap it
OUT_OF_MEMORY = f"the claim needs more than {MAX_MEMORY // 2**30} GiB of memory"
ANSWER = b"\0answer "
