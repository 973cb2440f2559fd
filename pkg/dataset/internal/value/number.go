package value

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Number is a number as people write it. Its value may depend on the decimal mark, as that of 1,234 does.
type Number struct {
	Point, Comma string // plain decimal text under each mark, or "" if it is no number under that mark
	Unit         string // "%", a currency or a word beside it; the texts above already allow for "%"
}

// Under gives the plain decimal text under a mark, or "".
func (n Number) Under(mark byte) string {
	if mark == ',' {
		return n.Comma
	}
	return n.Point
}

// Worded reports whether the unit has letters, so that the cell might as well be a name.
func (n Number) Worded() bool { return strings.ContainsFunc(n.Unit, unicode.IsLetter) }

// ScanNumber reads clean text such as 1.5e3, -1.234,5, (12), 12-, $1,200, 35 % or 7 kg. True is 1 and false is 0.
func ScanNumber(text string) (Number, bool) {
	switch {
	case strings.EqualFold(text, "true"):
		return Number{Point: "1", Comma: "1"}, true
	case strings.EqualFold(text, "false"):
		return Number{Point: "0", Comma: "0"}, true
	case strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }):
		text = typographic.Replace(narrow(text))
	}
	sign, text := cutSign(text)
	unit, text := cutCurrency(text)
	if sign == "" && unit != "" {
		sign, text = cutSign(text)
	}
	end := strings.IndexFunc(text, func(r rune) bool { return !strings.ContainsRune("0123456789.,' ", r) })
	if end < 0 {
		end = len(text)
	}
	digits, rest := strings.TrimRight(text[:end], " "), text[end:]
	if digits == "" {
		return Number{}, false
	}
	exponent := ""
	if _, ok := exponentOf(rest); ok {
		exponent, rest = rest, ""
	}
	if rest != "" && (unit != "" || !isUnit(rest)) {
		return Number{}, false
	}
	n := Number{Unit: unit + rest}
	spell := func(mark, other string) string {
		plain, ok := ungroup(digits, mark, other)
		if !ok {
			return ""
		}
		if n.Unit == "%" {
			plain = hundredth(plain)
		}
		return sign + plain + exponent
	}
	n.Point, n.Comma = spell(".", ","), spell(",", ".")
	return n, n.Point != "" || n.Comma != ""
}

var typographic = strings.NewReplacer("−", "-", "–", "-", "’", "'")

func cutSign(text string) (sign, rest string) {
	last := len(text) - 1
	switch {
	case last < 1:
		return "", text
	case text[0] == '-':
		return "-", text[1:]
	case text[0] == '+':
		return "", text[1:]
	case text[0] == '(' && text[last] == ')':
		return "-", text[1:last]
	case text[last] == '-':
		return "-", text[:last]
	}
	return "", text
}

// cutCurrency takes off a leading symbol such as €, $ or R$.
func cutCurrency(text string) (symbol, rest string) {
	letters := len(text) - len(strings.TrimLeft(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
	r, size := utf8.DecodeRuneInString(text[letters:])
	if letters > 2 || !unicode.Is(unicode.Sc, r) {
		return "", text
	}
	return text[:letters+size], strings.TrimLeft(text[letters+size:], " ")
}

// isUnit accepts one short word such as %, €, kg, °C or km/h.
func isUnit(text string) bool {
	const longest = 12
	return len(text) <= longest && text[0] != '/' && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.Sc, unicode.So, unicode.No) && r != '%' && r != '/'
	})
}

// ungroup rewrites digits with a decimal point and no thousands marks, which may be other, spaces or apostrophes.
func ungroup(digits, mark, other string) (string, bool) {
	whole, fraction, marked := strings.Cut(digits, mark)
	if at := strings.IndexAny(whole, other+" '"); at >= 0 {
		groups := strings.Split(whole, whole[at:at+1])
		if at == 0 || at > 3 || whole[0] == '0' {
			return "", false
		}
		for i, group := range groups[1:] {
			if len(group) != 3 && (len(group) != 2 || i == len(groups)-2 || whole[at] != ',') { // India writes 1,23,456
				return "", false
			}
		}
		whole = strings.Join(groups, "")
	}
	if whole+fraction == "" || strings.Trim(whole, "0123456789") != "" || strings.Trim(fraction, "0123456789") != "" {
		return "", false
	}
	if marked {
		return whole + "." + fraction, true
	}
	return whole, true
}

// hundredth moves the point of plain digits two places to the left.
func hundredth(digits string) string {
	whole, fraction, _ := strings.Cut(digits, ".")
	whole = strings.Repeat("0", max(3-len(whole), 0)) + whole
	return whole[:len(whole)-2] + "." + whole[len(whole)-2:] + fraction
}

// Whole reads text that is nothing but a count or an index.
func Whole(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 62)
	return int(n), err == nil
}
