package result

import (
	"encoding/csv"
	"errors"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/study"
)

// A csvFile is built a row at a time. Its first error waits for close.
type csvFile struct {
	file *os.File
	w    *csv.Writer
	row  []string
	err  error
}

func createCSV(path, header string) *csvFile {
	f := &csvFile{row: strings.Split(header, ",")}
	f.file, f.err = os.Create(path)
	f.w = csv.NewWriter(f.file)
	f.end()
	return f
}

// begin starts a row with the cell's names.
func (f *csvFile) begin(row study.Row) *csvFile {
	return f.text(row.Dataset, row.Method).ints(row.Replicate)
}

func (f *csvFile) text(values ...string) *csvFile {
	for _, v := range values {
		f.row = append(f.row, CSVText(v))
	}
	return f
}

func (f *csvFile) ints(values ...int) *csvFile {
	for _, v := range values {
		f.row = append(f.row, strconv.Itoa(v))
	}
	return f
}

// floats writes each value so that it reads back exactly, and NaN as an empty cell.
func (f *csvFile) floats(values ...float64) *csvFile {
	for _, v := range values {
		switch {
		case math.IsNaN(v):
			f.row = append(f.row, "")
		case math.IsInf(v, 1):
			f.row = append(f.row, "inf")
		default:
			f.row = append(f.row, strconv.FormatFloat(v, 'g', -1, 64))
		}
	}
	return f
}

func (f *csvFile) end() {
	if f.err == nil {
		f.err = f.w.Write(f.row)
	}
	f.row = f.row[:0]
}

func (f *csvFile) close() error {
	if f.file == nil {
		return f.err
	}
	if f.w.Flush(); f.err == nil {
		f.err = f.w.Error()
	}
	return errors.Join(f.err, f.file.Close())
}
