import pandas as pd


def cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def assert_same(found, table):
    assert found.columns.tolist() == table.columns.tolist()
    assert found.select_dtypes("number").shape == table.select_dtypes("number").shape
    assert found.index.equals(pd.RangeIndex(len(table)))
    assert cells(found) == cells(table)
