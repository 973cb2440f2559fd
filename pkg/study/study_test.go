package study

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

const gaussian = "datasets: [{generate: gaussian-1}]\n"

func plan(t *testing.T, text string) (*Study, *Plan) {
	t.Helper()
	s, err := Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return s, p
}

// keysByRow returns each cell's key under its names.
func keysByRow(p *Plan) map[string]cell.Key {
	keys := map[string]cell.Key{}
	for i := range p.Len() {
		row := p.Row(i)
		keys[fmt.Sprint(row.Dataset, "/", row.Method, "/", row.Replicate)] = p.Key(i)
	}
	return keys
}

func TestDefaults(t *testing.T) {
	s, p := plan(t, gaussian)
	var names []string
	for _, m := range s.Methods {
		names = append(names, m.Name)
	}
	if got := strings.Join(names, " "); got != "control weighted-least-squares random unit-magnitude scratch" {
		t.Errorf("methods are %s", got)
	}
	if s.Name != "s" || p.Len() != 100 || s.MarginOf(&s.Datasets[0]) != 1 {
		t.Errorf("name %q, %d cells, margin %v", s.Name, p.Len(), s.MarginOf(&s.Datasets[0]))
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"name: x":                               "s.yaml:1:1: datasets: a study needs",
		"a,b\n1,2":                              "not a study file",
		gaussian + "replicates: -3":             "s.yaml:2:13: replicates: must be at least 1",
		gaussian + "replicats: 3":               `s.yaml:2:1: unknown key "replicats"; did you mean "replicates"?`,
		gaussian + "methods:\n- saliancy":       `s.yaml:3:3: unknown method "saliancy"; did you mean "saliency"?`,
		gaussian + "methods: [random, Random]":  `s.yaml:2:19: a method named "random" is already on line 2`,
		gaussian + "methods: [{name: x}]":       "s.yaml:2:11: a method is a name, or keys that include use",
		gaussian + "network: {hidden: [4, -2]}": "s.yaml:2:23: hidden: a layer has a whole number of units",
		gaussian + "protocol: silvestre":        `did you mean "silvestre2006"?`,
		gaussian + "format: 2\nnovel: 1":        "s.yaml:2:9: format 2 is of a newer poda",
		gaussian + "split: {test: 1}":           "s.yaml:2:8: test is 1",
		gaussian + "split: {test: 0}":           "s.yaml:1:12: gaussian-1: the split leaves no test rows",
		gaussian + "select: tolerance":          "s.yaml:2:9: the rule tolerance needs a value",
		gaussian + "name: \"a\\nb\"":            "s.yaml:2:7: a name is one line",
		gaussian + "replicates: 9000000":        "the limit is 10000000",
		gaussian + "network: {hidden: []}":      "on gaussian-1: random removes hidden neurons and this net has none",
		gaussian + "training: {momentum: 1}":    "s.yaml:2:11: momentum must be below 1",

		gaussian + "methods: [{use: fixed, hidden: [99999, 99999]}]": "fixed on gaussian-1: a net of sizes [2 99999 99999 2]",
		gaussian + "methods: [fixed, plugin]":                        "\ns.yaml:2:18: ",
		"datasets: [{file: a, data: {table: b, rows: 99, distinct: 99, inputs: 2, outputs: 1, task: regression}}]\nretraining: {balance_classes: yes}": "retraining: class_weights and balance_classes need classes",
		"datasets: [{generate: xor, name: \u00e9}, {generate: xor, name: e\u0301}]":                                                                    "is already on line 1",
		gaussian + "network: {hidden: [99999, 99999]}":                                                                                                 "more than the limit of 100000000 weights",
		gaussian + "methods: [{use: control, training: rprop}]":                                                                                        `s.yaml:2:11: "control" is the name of`,
		gaussian + "methods: [{use: plugin, plugin: mine}]":                                                                                            `--plugin "mine=COMMAND"`,
		gaussian + "training: levenberg-marquardt\nnetwork: {hidden: 9000}":                                                                            "s.yaml:1:12: control on gaussian-1: levenberg-marquardt on",
		"datasets: [{generate: xor, file: a.csv}]":                                                                                                     "this has generate and file",
		"datasets: [{generate: xor}, {generate: XOR}]":                                                                                                 `a dataset named "xor" is already`,
		"datasets: [{uci: pendigit}]":                                                                                                                  `did you mean "pendigits"?`,
		"datasets: [{file: a.csv}]":                                                                                                                    "a coordinator opens no files",
	} {
		s, err := Parse("s.yaml", []byte(text))
		if err == nil {
			_, err = s.Plan()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestTrainingLayers(t *testing.T) {
	s, _ := plan(t, gaussian+`
protocol: silvestre2006
training: {max_epochs: 40, learning_rate: 0.5, gradient_norm: 0}
retraining: {max_epochs: 5}
methods:
  - {use: random, training: {algorithm: adam}}
  - {use: activity, retraining: {momentum: 0.2}}`)

	training := train.Silvestre2006()
	training.MaxEpochs, training.LearningRate, training.GradientNorm = 40, 0.5, 0
	retraining := training
	retraining.MaxEpochs = 5
	adam := train.Defaults(train.Adam) // with its own learning rate
	adam.MaxEpochs, adam.GradientNorm = 40, 0
	adamRetraining, momentum := adam, retraining
	adamRetraining.MaxEpochs, momentum.Momentum = 5, 0.2

	got := []train.Config{s.Training, s.Retraining, *s.Methods[1].Training, *s.Methods[1].Retraining, *s.Methods[2].Retraining}
	if diff := cmp.Diff([]train.Config{training, retraining, adam, adamRetraining, momentum}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRulesOfThumb(t *testing.T) {
	// Pendigits has 16 inputs and 10 outputs, for which Mattamala tries 13 and 20.
	for width, want := range map[Width]int{"between": 13, "two-thirds": 20, "under-double": 31, "7": 7} {
		if got := width.units(16, 10); got != want {
			t.Errorf("%s gives %d, want %d", width, got, want)
		}
	}
}

func TestMethodsShareBaseNets(t *testing.T) {
	_, p := plan(t, gaussian+`
replicates: 2
methods:
  - random
  - {use: random, name: a, training: rprop}
  - {use: activity, training: rprop}
  - {use: activity, name: b, training: scg}
  - {use: control, name: scg, training: scg}
  - {use: fixed, hidden: [3]}`)
	var got []string
	for i := p.Width(); i < p.Len(); i++ {
		entry := p.Row(i).Method
		if parent := p.Parent(i); parent >= 0 {
			entry += fmt.Sprintf("<%d", parent-p.Width())
		}
		got = append(got, entry)
	}
	want := []string{"control", "scg", "random<0", "(base net)", "a<3", "activity<3", "b<1", "fixed"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestKeysFollowContentAndNotPosition(t *testing.T) {
	_, small := plan(t, gaussian+"replicates: 2\nmethods: [random]")
	_, large := plan(t, "datasets: [{generate: xor}, {generate: gaussian-1}]\nname: other\nmargin: 2\nreplicates: 3\nmethods: [activity, random]")
	all := keysByRow(large)
	for row, key := range keysByRow(small) {
		if all[row] != key {
			t.Errorf("%s changed its key in a larger study", row)
		}
	}
	const row = "gaussian-1/random/1"
	for _, edit := range []string{"seed: 2", "scaling: none", "split: {test: 0.3}", "network: {hidden: 5}", "network: {init: he}",
		"training: {max_epochs: 3}", "retraining: {max_epochs: 3}", "select: train-error", "schedule: {share: 0.5}"} {
		if _, edited := plan(t, gaussian+"methods: [random]\n"+edit); keysByRow(edited)[row] == all[row] {
			t.Errorf("%s left the key as it was", edit)
		}
	}
}

func TestYAMLGivesTheSamePlan(t *testing.T) {
	every := "datasets: [{generate: gaussian-1, hidden: [4], split: {test: 0.3}}, {generate: {mixture: [{mean: [0, 1]}, {mean: [1, 0], covariance: 2}]}}]\n" +
		"split: {validation: 0.1}\nnetwork: {hidden: two-thirds}\nselect: {tolerance: 0}\nmethods:\n- {use: fixed, hidden: [2], training: {algorithm: adam, momentum: 0}}\n"
	for _, entry := range prune.Entries() {
		if entry.Name != "fixed" && entry.Name != "plugin" {
			every += "- " + entry.Name + "\n"
		}
	}
	for _, protocol := range append(Protocols(), "") {
		s, first := plan(t, every+"protocol: "+protocol)
		text, err := s.YAML()
		if err != nil {
			t.Fatal(err)
		}
		if _, second := plan(t, string(text)); !cmp.Equal(keysByRow(first), keysByRow(second)) {
			t.Errorf("protocol %q: the plan changed on reading back", protocol)
		}
	}
}

func TestYAMLKeepsAnOverrideOfFalse(t *testing.T) {
	s, first := plan(t, "split: {validation_folds: 3, refit: true}\ndatasets: [{generate: gaussian-1, split: {refit: false}}]")
	text, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if _, second := plan(t, string(text)); first.Key(0) != second.Key(0) {
		t.Errorf("the plan changed on reading back\n%s", text)
	}
}

func TestInheritedValuesCountTowardsTheLimit(t *testing.T) {
	text := "datasets: [{generate: xor}]\ntraining: {class_weights: [" + strings.Repeat("1,", 5000) + "]}\nmethods:\n"
	for i := range maxMethods {
		text += fmt.Sprintf("- {use: random, name: r%d, training: {max_epochs: 1}}\n", i)
	}
	if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.HasSuffix(err.Error(), "counting each wherever it applies") {
		t.Errorf("got %v", err)
	}
}

func TestBuiltinsParse(t *testing.T) {
	for _, name := range Builtins() {
		text, err := Builtin(name)
		if err != nil {
			t.Fatal(err)
		}
		if s, err := Parse(name, text); err != nil || s.Name != name || !strings.HasPrefix(string(text), "# ") {
			t.Errorf("%s needs its own name and a first line that describes it: %v", name, err)
		}
	}
}

func TestSavedStudyFindsItsDataAndNoticesChange(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	rows := ""
	for i := range 40 {
		rows += fmt.Sprintf("%g,%g,%c\n", float64(i*i%17)/3, float64(i*7%41)/9, 'a'+i%2)
	}
	write("data/d.csv", rows)
	s, err := Load(t.Context(), write("studies/s.yaml", "datasets: [{file: ../data/d.csv, label: last}]"), Env{})
	if err != nil {
		t.Fatal(err)
	}
	text, err := s.RelativeTo(filepath.Join(dir, "out", "s")).YAML()
	if err != nil || !strings.Contains(string(text), "file: ../../data/d.csv") {
		t.Fatalf("%v\n%s", err, text)
	}
	saved := write("out/s/study.yaml", string(text))
	if again, err := Load(t.Context(), saved, Env{}); err != nil || again.Datasets[0].Data.Table != s.Datasets[0].Data.Table {
		t.Fatalf("the saved study reads other data: %v", err)
	}
	write("data/d.csv", rows+"1,2,a\n")
	if _, err := Load(t.Context(), saved, Env{}); err == nil || !strings.Contains(err.Error(), "checksums") {
		t.Errorf("changed data gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range Builtins() {
		text, _ := Builtin(name)
		f.Add(text)
	}
	f.Add([]byte("datasets: [&a {generate: {mixture: [{mean: [0], covariance: 2}, {mean: 1}]}}, {<<: *a, name: b}]\nmethods: [{use: fixed, hidden: 2, training: adam}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := Parse("s.yaml", text)
		if err != nil {
			return
		}
		first, err := s.Plan()
		if err != nil {
			return
		}
		if text, err = s.YAML(); err != nil {
			t.Fatal(err)
		}
		if _, second := plan(t, string(text)); second.Len() != first.Len() || second.Key(second.Len()-1) != first.Key(first.Len()-1) {
			t.Fatalf("the plan changed on reading back\n%s", text)
		}
	})
}
