"""Languages as data: `registry` names them, `queries/` describes them and `extract` reads them."""
