// Package value reads what one cell spells: a number, a date, a missing value or text.
package value

import (
	"strings"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Missing reports whether a cell is one of the usual spellings of "no value".
// NaN is not one: it is as often the trace of a failed computation.
func Missing[T string | []byte](cell T) bool {
	switch string(cell) {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "<NA>":
		return true
	}
	return false
}

// NotFinite reports whether text spells NaN or infinity.
func NotFinite(text string) bool {
	if len(text) > len("-infinity") {
		return false
	}
	switch strings.ToLower(strings.TrimLeft(text, "+-")) {
	case "nan", "inf", "infinity", "∞":
		return true
	}
	return false
}

// Is reports whether text is a number, finite or not, or a date, in any spelling.
func Is(text string) bool {
	if _, ok := Plain(text, '.'); ok {
		return true
	}
	n, ok := ScanNumber(text)
	return ok && !n.Worded() || ScanDate(text).Valid() || NotFinite(text)
}

// Clean gives text one form whatever system saved it: composed accents, and single plain spaces.
func Clean(text string) string {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(text)-1 || text[i+1] == ' ') {
			return strings.Join(strings.Fields(norm.NFC.String(invisible.Replace(text))), " ")
		}
	}
	return text
}

var invisible = strings.NewReplacer("\x00", "", "\ufeff", "", "\u200b", "")

// narrow turns the full-width letters and digits of East Asian keyboards into plain ones.
func narrow(text string) string {
	if !strings.Contains(text, "\xef") { // their first byte
		return text
	}
	return width.Fold.String(text)
}

// Key is the same for two clean texts that name one level or class: 1, +1 and 1.0, true and TRUE, or a and ａ.
func Key(text string) string {
	text = narrow(text)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.ToLower(text)
	}
	mark := byte('.')
	if strings.HasSuffix(text, ",0") || strings.HasSuffix(text, ",00") {
		mark = ','
	}
	v, ok := Plain(text, mark)
	if !ok {
		return text
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "+"), string(mark))
	if strings.Trim(fraction, "0") == "" {
		return whole
	}
	if strings.Contains(fraction, "e+") && v == float64(int32(v)) { // as numpy saves whole numbers
		return Format(float32(v))
	}
	return text
}
