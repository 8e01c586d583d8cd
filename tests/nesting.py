"""Python bounds recursion by the stack, so each parser and printer gives up at its own depth."""


def ever_deeper_json():
    for step in range(33):
        depth = int(900 * 1.15**step)
        yield '{"":' * depth + "0" + "}" * depth
