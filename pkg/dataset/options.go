package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// A Task is what the label holds.
type Task string

// The tasks.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
)

// Options say how to read a data file. What is left empty is worked out from the file.
//
// A column is given by its name, its number from 1, "first", "last", or a range such as "2-7".
type Options struct {
	Label       []string `json:"label,omitempty"       doc:"the column to predict (name, number from 1, first or last); several for one-hot classes or several targets"`
	Task        Task     `json:"task,omitempty"        doc:"whether the label holds classes or quantities" enum:"classification,regression"`
	Drop        []string `json:"drop,omitempty"        doc:"columns to leave out"`
	Keep        []string `json:"keep,omitempty"        doc:"columns to use although they look like row numbers, free text or a copy of the label"`
	Categorical []string `json:"categorical,omitempty" doc:"columns whose values are categories even where they look like numbers"`
	Group       string   `json:"group,omitempty"       doc:"a column; rows that share its value stay on one side of every split"`
	Missing     []string `json:"missing,omitempty"     doc:"further spellings of a missing value, such as NaN or -999"`
	Header      string   `json:"header,omitempty"      doc:"whether the first row names the columns" enum:"yes,no,true,false"`
	Skip        int      `json:"skip,omitempty"        doc:"lines to pass over before the table" min:"0"`
	Separator   string   `json:"separator,omitempty"   doc:"what stands between cells: comma, semicolon, tab, space or any one character"`
	Decimal     string   `json:"decimal,omitempty"     doc:"the decimal mark" enum:"point,comma"`
	Dates       string   `json:"dates,omitempty"       doc:"the order of day and month in dates such as 01/02/2024" enum:"dmy,mdy"`
	Sheet       string   `json:"sheet,omitempty"       doc:"the workbook's sheet, by name or number from 1"`
	Encoding    string   `json:"encoding,omitempty"    doc:"the text encoding, such as windows-1252, if it is not UTF-8 and the file has no byte-order mark"`
}

// Validate reports an option whose value is not one of those allowed.
func (o Options) Validate() error {
	if o.Skip < 0 {
		return fmt.Errorf("skip is %d; it cannot be negative", o.Skip)
	}
	for _, c := range []struct{ name, value, allowed string }{
		{"task", string(o.Task), "classification, regression"},
		{"header", o.Header, "yes, no, true, false"},
		{"decimal", o.Decimal, "point, comma"},
		{"dates", o.Dates, "dmy, mdy"},
	} {
		if c.value != "" && !slices.Contains(strings.Split(c.allowed, ", "), strings.ToLower(c.value)) {
			return fmt.Errorf("%s is %q; it must be one of %s", c.name, c.value, c.allowed)
		}
	}
	return nil
}
