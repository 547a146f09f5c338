"""Checks what a store has derived against the doctor's recomputation."""


def assert_consistent(engine, slug):
    assert engine.doctor(enterprise=slug).findings == ()
