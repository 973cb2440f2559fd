package keys

import (
	"fmt"
	"strings"
)

// Fold returns the form in which names are compared: lower case, with hyphens
// and spaces standing for underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == ' ' {
			return '_'
		}
		return r
	}, strings.ToLower(strings.TrimSpace(name)))
}

// Match returns the choice that name spells. Otherwise the error suggests the
// nearest choice, or lists them all. What says what is being named.
func Match(what, name string, choices []string) (string, error) {
	folded := Fold(name)
	for _, choice := range choices {
		if Fold(choice) == folded {
			return choice, nil
		}
	}
	nearest, least := "", len(folded)/3+2
	for _, choice := range choices {
		if d := distance(folded, Fold(choice)); d < least {
			nearest, least = choice, d
		}
	}
	for _, choice := range choices { // "epochs" for max_epochs
		if nearest == "" && len(folded) > 3 && strings.Contains(Fold(choice), folded) {
			nearest = choice
		}
	}
	if nearest != "" {
		return "", fmt.Errorf("unknown %s %.80q; did you mean %q?", what, name, nearest)
	}
	return "", fmt.Errorf("unknown %s %.80q; the choices are %s", what, name, strings.Join(choices, ", "))
}

// distance returns the fewest insertions, deletions and replacements of bytes that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
