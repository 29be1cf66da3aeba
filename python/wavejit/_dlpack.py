"""DLPack's numbers."""

# The places where memory can be.
HOST, ELSEWHERE, AMD_GPU, PINNED = 1, 2, 10, 11

#: In place of a stream: the consumer sees to the order itself.
NO_WAIT = -1
