package keys

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

type inner struct {
	Kind  string  `json:"kind" enum:"decay,soft-sharing"`
	Share float64 `json:"share" min:"0" max:"1"`
}

func (i inner) Validate() error {
	if i.Share == 0.5 {
		return errors.New("not a half")
	}
	return nil
}

type options struct {
	MaxEpochs int      `json:"max_epochs" min:"0"`
	Seed      uint64   `json:"seed"`
	Drop      []string `json:"drop"`
	On        bool     `json:"on"`
	Penalty   inner    `json:"penalty"`
	Other     *inner   `json:"other"`
}

func defaults() options {
	return options{MaxEpochs: 7, On: true, Penalty: inner{"decay", 0.1}}
}

func decode(text string) (options, error) {
	o := defaults()
	d, err := Parse("f.yaml", []byte(text))
	if err != nil {
		return o, err
	}
	d.Decode(d.Root, nil, &o)
	return o, d.Err()
}

func TestDecode(t *testing.T) {
	for text, change := range map[string]func(*options){
		"max_epochs: 0":                        func(o *options) { o.MaxEpochs = 0 },
		"Max-Epochs: 1e3":                      func(o *options) { o.MaxEpochs = 1000 },
		"max epochs: 010":                      func(o *options) { o.MaxEpochs = 10 },
		"max_epochs:":                          func(*options) {},
		"\uFEFFseed: 18446744073709551615\r\n": func(o *options) { o.Seed = 1<<64 - 1 },
		"drop: 007":                            func(o *options) { o.Drop = []string{"007"} },
		"drop: [no, 1.50]":                     func(o *options) { o.Drop = []string{"no", "1.50"} },
		"on: No":                               func(o *options) { o.On = false },
		"penalty: Soft_Sharing":                func(o *options) { o.Penalty.Kind = "soft-sharing" },
		"penalty: &p {share: 1}\nother: {<<: *p}":   func(o *options) { o.Penalty.Share, o.Other = 1, &inner{Share: 1} },
		"---\nmax_epochs: 2\n---\n# nothing more\n": func(o *options) { o.MaxEpochs = 2 },
	} {
		want := defaults()
		change(&want)
		got, err := decode(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestFaultsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"seed: 1\nmax_epoch: 3":        `f.yaml:2:1: unknown key "max_epoch"; did you mean "max_epochs"?`,
		"epochs: 3":                    `did you mean "max_epochs"?`,
		"zzzzzz: 3":                    "the choices are max_epochs, seed,",
		"max_epochs: 2.5":              "f.yaml:1:13: max_epochs: must be a whole number",
		"max_epochs: -1":               "must be at least 0",
		"max_epochs: 1e30":             "too large",
		"seed: -1":                     "must be at least 0",
		"penalty: {share: .nan}":       "expected a number",
		"penalty:\n  share: 0,5":       "f.yaml:2:10: share: expected a number",
		"penalty: {share: 0.5}":        "f.yaml:1:10: not a half",
		"penalty: dekay":               `did you mean "decay"?`,
		"seed: [1]":                    "expected one value, not a list",
		"seed: 1\nSeed: 2":             "f.yaml:2:1: seed is given twice, first on line 1",
		"seed: 1\nseed: 2":             "f.yaml:2:1",
		"seed: x\non: maybe":           "not \"x\"\nf.yaml:2:5: on: expected true or false",
		"seed: 1\n drop: [":            "f.yaml:2:6: not valid YAML",
		"drop:\n\t- a":                 `in "\t- a"`,
		"# only a comment":             "the file is empty",
		"seed: 1\n---\nseed: 2":        "f.yaml:3:1: a second YAML document",
		"drop: &a [*a]":                "f.yaml:1:",
		strings.Repeat("- ", 99) + "x": "nested more than",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestAliasesCannotExpandWithoutEnd(t *testing.T) {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	if _, err := Parse("f.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), "more than") {
		t.Errorf("got %v", err)
	}
}

func TestLongAndCyclicAliasesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"drop: [&a " + strings.Repeat("x", 100_000) + strings.Repeat(", *a", 1000) + "]": "more than 300000 keys and values",
		"drop: &a [*a]":   "nested more than 32 deep",
		"on: &a {<<: *a}": "nested more than 32 deep",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %s", text, err, want)
		}
	}
}

func TestOwnKeysOverrideMergedOnesInAnySpelling(t *testing.T) {
	o, err := decode("{<<: [{Max-Epochs: 1, seed: 2}, {seed: 3, on: no}], max_epochs: 4}")
	if err != nil || o.MaxEpochs != 4 || o.Seed != 2 || o.On {
		t.Errorf("%+v, %v", o, err)
	}
}

func TestMarshalReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "null", "~", "1e3", "a: b", "no", " x", "<<", "caf\xe9/data.csv"}))
		want := options{
			MaxEpochs: rapid.IntMin(0).Draw(t, "epochs"), Seed: rapid.Uint64().Draw(t, "seed"), On: rapid.Bool().Draw(t, "on"),
			Drop: append([]string(nil), rapid.SliceOf(text).Draw(t, "drop")...), Penalty: inner{"decay", rapid.Float64Range(0, 0.4).Draw(t, "share")},
		}
		file, err := Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := decode(string(file))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", file, err, diff)
		}
	})
}
