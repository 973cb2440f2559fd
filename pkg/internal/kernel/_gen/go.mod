module github.com/poda-mlp/poda/pkg/internal/kernel/_gen

go 1.26.0
