package result

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// reserved matches the device names of Windows.
var reserved = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// FileName returns a user's name as one element of a path, safe on every system.
// Letters of any script stay; the rest becomes %XX, so different names stay different.
func FileName(name string) string {
	const maxBytes = 100
	var b strings.Builder
	for i, r := range name {
		inner := i > 0 && i < len(name)-1
		plain := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '+' || r == '-' && i > 0 || inner && (r == '.' || r == ' ')
		switch {
		case b.Len() > maxBytes:
			return fmt.Sprintf("%s~%.4x", b.String(), sha256.Sum256([]byte(name)))
		case plain && (i > 0 || !reserved.MatchString(name)):
			b.WriteRune(r)
		default:
			for _, c := range []byte(string(r)) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		}
	}
	return b.String()
}

// CSVText returns a user's text as a CSV cell that a spreadsheet will not run as a formula.
func CSVText(text string) string {
	if text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return "'" + text
	}
	return text
}
