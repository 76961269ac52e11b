"""What the child processes of tests do."""

import os
import signal


def echo(channel):
    while True:
        print("noise", flush=True)
        channel.send(channel.receive())


def crash(channel):
    os.kill(os.getpid(), signal.SIGSEGV)


def fail(channel):
    raise ValueError("no luck")
