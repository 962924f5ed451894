"""The formats that hold a table: CSV, Parquet, Excel, JSON and DataFrames."""
