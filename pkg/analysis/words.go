package analysis

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/study"
)

// Digits returns x to about three significant digits, with a true minus sign; "–" stands for NaN.
func Digits(x float64) string {
	s := Fixed(x, Decimals(x))
	if strings.Contains(s, ".") && !strings.Contains(s, "e") {
		return strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

// Decimals returns how many decimals show three significant digits of x.
func Decimals(x float64) int {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return max(0, 2-int(math.Floor(math.Log10(math.Abs(x)))))
}

// Fixed returns x with so many decimals, or with an exponent where that would be long.
func Fixed(x float64, decimals int) string {
	s := strconv.FormatFloat(x, 'f', decimals, 64)
	switch {
	case math.IsNaN(x):
		return "–"
	case math.IsInf(x, 0):
		s = strings.NewReplacer("+", "", "Inf", "∞").Replace(s)
	case x != 0 && (decimals > 7 || math.Abs(x) >= 1e9):
		s = strconv.FormatFloat(x, 'e', 2, 64)
	case strings.Trim(s, "-0.") == "":
		s = strings.TrimPrefix(s, "-")
	}
	return strings.ReplaceAll(s, "-", "−")
}

// Count returns "1 replicate" or "2 replicates".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the items as a sentence does, and counts those past the first few.
func List(items []string) string {
	const named = 8
	if len(items) > named+1 {
		items = append(items[:named:named], fmt.Sprintf("%d more", len(items)-named))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Title returns a measure's metric in words, such as "test error".
func (m *Measure) Title() string {
	if m.Metric == TestError {
		return "test error"
	}
	return m.Metric
}

// ControlName returns the control's name as a sentence has it.
func (a *Analysis) ControlName() string { return controlName(a.Methods[a.Control]) }

func controlName(m Method) string {
	if m.Name == study.Control {
		return "the control"
	}
	return m.Name
}

// Amount returns a difference in the first measure with its unit, such as "1 point".
func (d *Dataset) Amount(x float64) string {
	noun := map[Unit]string{Percent: " point", Margins: " margin"}[d.Unit]
	if noun != "" && Digits(x) != "1" {
		noun += "s"
	}
	return Digits(x) + noun
}

// level returns a value of the first measure with its unit.
func (d *Dataset) level(x float64) string {
	switch d.Unit {
	case Percent:
		return Fixed(x, 2) + "%"
	case Margins:
		return fmt.Sprintf("%+.2f margins", x)
	}
	return Fixed(x, Decimals(x)+1)
}

// names returns those of the methods for which is holds.
func (d *Dataset) names(is func(method int) bool) (names []string) {
	for j, m := range d.methods {
		if is(j) {
			names = append(names, m.Name)
		}
	}
	return names
}

// A story collects sentences.
type story []string

func (s *story) say(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

// about says something of the names, which come first among the arguments, unless there are none.
func (s *story) about(names []string, format string, args ...any) {
	if len(names) > 0 {
		s.say(format, append([]any{List(names)}, args...)...)
	}
}
