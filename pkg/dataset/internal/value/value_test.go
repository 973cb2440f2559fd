package value

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestScanNumber(t *testing.T) {
	for text, want := range map[string]Number{
		"12":           {"12", "12", ""},
		"+0.5":         {"0.5", "", ""},
		"-4,1":         {"", "-4.1", ""},
		"1,234":        {"1234", "1.234", ""},
		"1.234":        {"1.234", "1234", ""},
		"0.234":        {"0.234", "", ""},
		"1234.567":     {"1234.567", "", ""},
		"1,234.50":     {"1234.50", "", ""},
		"1.234.567":    {"", "1234567", ""},
		"1 234,5":      {"", "1234.5", ""},
		"1’234.5":      {"1234.5", "", ""},
		"1,23,456":     {"123456", "", ""},
		"1,5E-03":      {"", "1.5E-03", ""},
		"(7.5)":        {"-7.5", "", ""},
		"7.5-":         {"-7.5", "", ""},
		"−7.5":         {"-7.5", "", ""},
		"１２．５":         {"12.5", "", ""},
		"7%":           {"0.07", "0.07", "%"},
		"123,5 %":      {"", "1.235", "%"},
		"-$1,200.5":    {"-1200.5", "", "$"},
		"R$ -3,50":     {"", "-3.50", "R$"},
		"21.5 °C":      {"21.5", "", "°C"},
		"TRUE":         {"1", "1", ""},
		"1,23,4":       {},
		"1 2":          {},
		"31.01.2024":   {},
		"2024-01-31":   {},
		"3+":           {},
		"1/2":          {},
		"A12":          {},
		"about 12":     {},
		"0x10":         {},
		"1_000":        {},
		".":            {},
		"-":            {},
		"--1":          {},
		"12 Long Road": {},
	} {
		if got, ok := ScanNumber(text); ok != (want != Number{}) || ok && got != want {
			t.Errorf("%q gives %+v, %v; want %+v", text, got, ok, want)
		}
	}
}

func TestScanDate(t *testing.T) {
	const day, none = 19754, -1 // 1 February 2024, as `date -ud 2024-02-01 +%s` / 86400
	for text, want := range map[string][2]float64{
		"2024-02-01":                {day, day},
		"2024/2/1":                  {day, day},
		"1 Feb 2024":                {day, day},
		"01-FEB-24":                 {day, day},
		"February 1, 2024":          {day, day},
		"01.02.2024":                {day, day},
		"01/02/2024":                {day, day - 30},
		"31/01/2024":                {day - 1, none},
		"1/31/24 6:00 PM":           {none, day - 0.25},
		"2024-02-01 12:00:00.5":     {day + 0.5, day + 0.5},
		"2024-02-01T09:00:00+03:00": {day + 0.25, day + 0.25},
		"18:00":                     {0.75, 0.75},
		"2024-02-30":                {none, none},
		"25:00":                     {none, none},
		"10-19":                     {none, none},
		"20240201":                  {none, none},
	} {
		d := ScanDate(text)
		got := [2]float64{d.DayFirst, d.MonthFirst}
		for i, v := range got {
			if math.IsNaN(v) {
				got[i] = none
			}
		}
		if got != want {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}

func TestKey(t *testing.T) {
	groups := [][]string{
		{"1", "+1", "1.0", "1.00", "1,0", "1.000000000000000000e+00"}, {"01"}, {"1.1"}, {"1.10"}, {"10"}, {"1,000"},
		{"true", "TRUE", "True"}, {"hid", "ｈｉｄ"}, {"hId"}, {"16777216"}, {"16777217"},
	}
	owner := make(map[string]int)
	for i, group := range groups {
		for _, text := range group {
			if Key(text) != Key(group[0]) {
				t.Errorf("%q and %q differ", text, group[0])
			}
		}
		if other, ok := owner[Key(group[0])]; ok {
			t.Errorf("%q and %q are the same", group[0], groups[other][0])
		}
		owner[Key(group[0])] = i
	}
}

func TestPlainReadsBackEveryFloat32(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float32().Draw(t, "value")
		for _, text := range []string{Format(want), strconv.FormatFloat(float64(want), 'e', 18, 64), strconv.FormatFloat(float64(want), 'G', -1, 64)} {
			if got, ok := Plain(text, '.'); !ok || float32(got) != want {
				t.Fatalf("%q gives %v, %v", text, got, ok)
			}
		}
	})
}

func TestShortAgreesWithPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const alphabet = "0123456789901234567899..,-/:e \x00\xb0\xae"
	for range 200_000 {
		line := make([]byte, 12)
		for i := range line {
			line[i] = alphabet[rng.IntN(len(alphabet))]
		}
		cell, mark := line[:rng.IntN(11)], ".,\x00"[rng.IntN(3)]
		got, ok := Short(cell, mark)
		want, wantOK := Plain(cell, mark)
		wantOK = wantOK && len(bytes.TrimPrefix(cell, []byte("-"))) <= 8 && !bytes.Contains(cell, []byte("e"))
		if ok != wantOK || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q with mark %q gives %v, %v; want %v, %v", cell, mark, got, ok, want, wantOK)
		}
	}
}

// FuzzCell holds the parsers to the standard library's.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"-1.5e-3", "3504.", ".28", "(1.234,5 %)", "2024-02-01T09:00:00Z", "123456789012345678901234.5", "R$ 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := Plain(text, '.'); ok {
			want, err := strconv.ParseFloat(text, 64)
			if err != nil && !math.IsInf(want, 0) || math.IsNaN(got) || float32(want) != float32(got) && !(math.Abs(got-want) <= 1e-14*math.Abs(want)) {
				t.Errorf("Plain gives %v, and strconv %v, %v", got, want, err)
			}
		}
		clean := Clean(text)
		if n, ok := ScanNumber(clean); ok {
			for _, decimal := range []string{n.Point, n.Comma} {
				if _, ok := Plain(decimal, '.'); !ok && decimal != "" {
					t.Errorf("ScanNumber gives %q", decimal)
				}
			}
		}
		if ScanDate(clean).Valid() && !strings.ContainsAny(Key(clean), "0123456789") {
			t.Error("a date has no digit")
		}
	})
}
