package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// LaTeX returns the table as a float for \input. It needs the package booktabs, and for some accents
// fontenc with T1. If graphicx is loaded, a table that is wider than the line shrinks to fit.
func (t *Table) LaTeX() []byte {
	var b bytes.Buffer
	b.WriteString("% Needs booktabs. With graphicx it shrinks to fit; some accents need \\usepackage[T1]{fontenc}.\n\\begin{table}\n\\centering\n")
	fmt.Fprintf(&b, "\\caption{%s}\n", latex(t.Caption))
	b.WriteString(`\sbox0{\begin{tabular}{`)
	header := make([]Cell, len(t.Columns))
	for j, c := range t.Columns {
		if header[j].Text = c.Title; c.Numeric {
			b.WriteByte('r')
		} else {
			b.WriteByte('l')
		}
	}
	b.WriteString("}\n\\toprule\n" + latexRow(header) + "\\midrule\n")
	for _, row := range t.Rows {
		b.WriteString(latexRow(row))
	}
	b.WriteString("\\bottomrule\n\\end{tabular}}\n")
	b.WriteString(`\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0` + "\n")
	if t.Note != "" {
		fmt.Fprintf(&b, "\\par\\smallskip{\\footnotesize %s\\par}\n", latex(t.Note))
	}
	b.WriteString("\\end{table}\n")
	return b.Bytes()
}

func latexRow(cells []Cell) string {
	fields := make([]string, len(cells))
	for j, c := range cells {
		if fields[j] = latex(c.Text); c.Strong {
			fields[j] = `\textbf{` + fields[j] + "}"
		}
	}
	return strings.Join(fields, " & ") + " \\\\\n"
}

// latex returns s as text that pdfLaTeX can set. A character that it cannot is written as its code point.
func latex(s string) string {
	var b strings.Builder
	for _, r := range norm.NFC.String(oneLine(s)) {
		switch command := latexCommand(r); {
		case command != "":
			b.WriteString(command)
		case strings.ContainsRune("#$%&_{}", r):
			b.WriteString(`\` + string(r))
		case strings.ContainsRune("[*`", r): // would join the \\ before it, or make a ligature
			b.WriteString("{" + string(r) + "}")
		case r < unicode.MaxASCII || inT1(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, "{[}%U]", r)
		}
	}
	s = b.String()
	for _, ligature := range []string{"--", ",,", "''", "--"} { // twice, for three hyphens
		s = strings.ReplaceAll(s, ligature, ligature[:1]+"{}"+ligature[1:])
	}
	return s
}

// inT1 reports whether LaTeX's UTF-8 input knows r in the T1 and TS1 encodings.
func inT1(r rune) bool {
	return 0xa0 <= r && r <= 0x17e && !strings.ContainsRune("ĦħĸĿŀŉŦŧ", r) || strings.ContainsRune("–—‘’“”…€←→ȘșȚț", r)
}

func latexCommand(r rune) string {
	const greek = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho varsigma sigma tau upsilon phi chi psi omega"
	switch r {
	case '\\':
		return `\textbackslash{}`
	case '~':
		return `\textasciitilde{}`
	case '^':
		return `\textasciicircum{}`
	case '|':
		return `\textbar{}`
	case '<':
		return `\textless{}`
	case '>':
		return `\textgreater{}`
	case '−':
		return `$-$`
	case '≤':
		return `$\le$`
	case '≥':
		return `$\ge$`
	case '∞':
		return `$\infty$`
	case 'ο':
		return "o"
	}
	if 'α' <= r && r <= 'ω' {
		return `$\` + strings.Fields(greek)[r-'α'] + "$"
	}
	return ""
}
