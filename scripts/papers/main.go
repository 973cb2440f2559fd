// Command papers sets the results of the built-in studies beside the published numbers.
//
//	go run ./scripts/papers RESULTS...
//
// It prints a Markdown table for each study, with a column for each of its
// results folders, and exits with status 1 if any tolerance is missed.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
)

// A claim is one published number, what is accepted in its place, and what a run gave.
type claim struct {
	what, published, accepted, got string
	missed                         bool
}

// claims gathers those of one run.
type claims []claim

// show adds a figure that has no tolerance.
func (c *claims) show(what, published, got string) {
	*c = append(*c, claim{what, published, "", got, false})
}

// check adds a figure that must lie in a range. A NaN lies in none.
func (c *claims) check(what, published, format string, got float64, accepted span) {
	*c = append(*c, claim{what, published, accepted.String(), fmt.Sprintf(format, got), !accepted.holds(got)})
}

var studies = map[string]func(*run) claims{
	"silvestre2006": silvestre, "silvestre2006-gaussian": silvestre, "silvestre2006-xor": silvestreXOR,
	"silvestre2006-defaults": beyondSilvestre, "mattamala2013": mattamala, "gaona2012": gaona,
}

func main() {
	log.SetFlags(0)
	missed, err := compare(os.Stdout, os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	if missed > 0 {
		log.Fatalf("tolerances missed: %d", missed)
	}
}

// compare writes the tables of the folders, in which runs of one study are adjacent.
func compare(w io.Writer, folders []string) (missed int, err error) {
	if len(folders) == 0 {
		return 0, errors.New("name at least one results folder")
	}
	var runs []*run
	for _, folder := range folders {
		r, err := read(folder)
		if err != nil {
			return 0, err
		}
		runs = append(runs, r)
	}
	for len(runs) > 0 {
		name := runs[0].Name
		count := slices.IndexFunc(runs, func(r *run) bool { return r.Name != name })
		if count < 0 {
			count = len(runs)
		}
		fmt.Fprintf(w, "### %s\n\n", name)
		if judge, ok := studies[name]; ok {
			missed += writeClaims(w, runs[:count], judge)
		} else {
			for _, r := range runs[:count] {
				writeShowdown(w, r)
			}
		}
		runs = runs[count:]
	}
	return missed, nil
}

func writeClaims(w io.Writer, runs []*run, judge func(*run) claims) (missed int) {
	table := [][]string{{"", "Published", "Accepted"}}
	for i, r := range runs {
		table[0] = append(table[0], fmt.Sprint("Seed ", r.seed))
		for k, c := range judge(r) {
			if i == 0 {
				table = append(table, []string{c.what, c.published, c.accepted})
			}
			if c.missed {
				c.got = "**" + c.got + ", missed**"
				missed++
			}
			table[k+1] = append(table[k+1], c.got)
		}
	}
	writeTable(w, table)
	return missed
}

func writeTable(w io.Writer, table [][]string) {
	for i, row := range table {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(w, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	fmt.Fprintln(w)
}
