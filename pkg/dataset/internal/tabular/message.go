package tabular

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Quote shows a cell in a message, cut short if it is long.
func Quote(text string) string {
	const longest = 40
	if utf8.RuneCountInString(text) > longest {
		text = strings.TrimSpace(fmt.Sprintf("%.*s", longest, text)) + "…"
	}
	return strconv.Quote(text)
}

// Plural is the word for n of a thing.
func Plural(n int, thing string) string {
	switch {
	case n == 1:
		return thing
	case strings.HasSuffix(thing, "s"):
		return thing + "es"
	}
	return thing + "s"
}

// Count writes "1 row" or "2 rows".
func Count(n int, thing string) string { return fmt.Sprintf("%d %s", n, Plural(n, thing)) }
