package study

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// Limits of a study file.
const (
	MaxBytes    = 3 << 20
	maxDatasets = 1000
	maxMethods  = 200
	maxName     = 200 // bytes
)

// Parse checks a study file and fills in its defaults. It opens nothing, and
// reports every fault as file:line:column.
func Parse(file string, text []byte) (*Study, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s: a study file holds at most %d MiB", file, MaxBytes>>20)
	}
	doc, err := keys.Parse(file, text)
	if err != nil {
		return nil, err
	}
	if doc.Root.Kind != yaml.MappingNode {
		doc.Errorf(doc.Root, "this is not a study file, which has keys such as datasets; `poda studies silvestre2006-gaussian` prints one")
		return nil, doc.Err()
	}
	p := parser{Document: doc}
	s := p.study(file)
	return s, p.Err()
}

type parser struct {
	*keys.Document
	base train.Config // the protocol's
}

func (p *parser) study(file string) *Study {
	root := p.Root
	var head struct {
		Format   int    `json:"format"`
		Protocol string `json:"protocol"`
	}
	p.Decode(keys.Only(root, "format", "protocol"), nil, &head)
	if head.Format > Format {
		p.Errorf(keys.Child(root, "format"), "format %d is of a newer poda; this one reads format %d", head.Format, Format)
		return nil
	}
	s := Defaults(keys.Fold(head.Protocol))
	s.file, s.Name, p.base = file, stem(file), s.Training
	p.Decode(root, []string{"datasets", "methods", "training", "retraining", "select"}, s)
	p.checkName(cmp.Or(keys.Child(root, "name"), root), &s.Name)

	training, retraining := keys.Child(root, "training"), keys.Child(root, "retraining")
	s.Training, s.Retraining = p.training(training), p.training(training, retraining)
	s.Select = valueOr(p.selection(root), s.Select)
	p.datasets(s)
	if list := keys.Child(root, "methods"); list != nil {
		s.Methods = p.methods(list)
	}
	return s
}

// selection reads a select key whole and not over the default, as {tolerance: 1} implies its rule.
func (p *parser) selection(parent *yaml.Node) *prune.Selection {
	n := keys.Child(parent, "select")
	if n == nil {
		return nil
	}
	var selection prune.Selection
	p.Decode(n, nil, &selection)
	p.Validate(n, selection)
	return &selection
}

// tuning are the training keys whose values mean something else under another algorithm.
var tuning = []string{"learning_rate", "momentum", "average", "mu", "residual_scale"}

// training applies layers of training keys, each over those before it. A layer that
// names another algorithm starts from its defaults, and keeps what the user wrote but the tuning.
func (p *parser) training(layers ...*yaml.Node) train.Config {
	layers = slices.DeleteFunc(layers, func(n *yaml.Node) bool { return n == nil })
	c := p.base
	for i, layer := range layers {
		next := c
		p.Decode(layer, nil, &next)
		if next.Algorithm != c.Algorithm {
			next = train.Defaults(next.Algorithm)
			for _, earlier := range layers[:i] {
				p.Decode(keys.Without(keys.Expand(earlier, "algorithm"), tuning...), []string{"algorithm"}, &next)
			}
			p.Decode(layer, nil, &next)
		}
		c = next
	}
	if len(layers) > 0 {
		p.Validate(layers[len(layers)-1], c)
	}
	return c
}

func (p *parser) datasets(s *Study) {
	list := keys.Child(p.Root, "datasets")
	items := keys.Items(list)
	if len(items) == 0 || len(items) > maxDatasets {
		p.Errorf(cmp.Or(list, p.Root), "datasets: a study needs from 1 to %d, as in `datasets: [{generate: gaussian-1}]`", maxDatasets)
		return
	}
	names := map[string]*yaml.Node{}
	for _, n := range items {
		d := Dataset{node: n}
		if keys.Child(n, "split") != nil {
			d.Split = new(s.Split)
		}
		p.Decode(n, nil, &d)
		if p.Validate(n, &d); d.Name == "" {
			d.Name = d.sourceName()
		}
		if p.Clean(n) {
			p.checkName(n, &d.Name)
			p.checkUnique(n, "dataset", d.Name, names)
		}
		s.Datasets = append(s.Datasets, d)
	}
}

// Validate reports an entry without exactly one source of rows.
func (d *Dataset) Validate() error {
	var sources []string
	for i, given := range []bool{d.Generate != nil, d.UCI != "", d.File != "", d.Train != ""} {
		if given {
			sources = append(sources, []string{"generate", "uci", "file", "train"}[i])
		}
	}
	switch {
	case len(sources) == 0:
		return errors.New("a dataset needs a source, as in {file: data.csv, label: y}: one of file, train, uci and generate")
	case len(sources) > 1:
		return fmt.Errorf("a dataset has one source, and this has %s", strings.Join(sources, " and "))
	case d.Test != "" && d.File == "" && d.Train == "":
		return fmt.Errorf("test goes with train, not with %s", sources[0])
	case d.Generate != nil && !reflect.ValueOf(d.Options).IsZero():
		return errors.New("generated data has no file, so keys such as label and drop do not apply")
	case d.UCI != "":
		name, err := keys.Match("UCI set", d.UCI, dataset.UCINames())
		d.UCI = name
		return err
	}
	return nil
}

func (d *Dataset) sourceName() string {
	if d.Generate != nil {
		return cmp.Or(d.Generate.Name, "mixture")
	}
	return cmp.Or(d.UCI, stem(d.File+d.Train))
}

// methods returns the entries of a list, the control first.
func (p *parser) methods(list *yaml.Node) []Method {
	items := keys.Items(list)
	if len(items) > maxMethods {
		p.Errorf(list, "methods: %d are listed, and the limit is %d", len(items), maxMethods)
		return nil
	}
	all, names := methods(), map[string]*yaml.Node{}
	for _, n := range items {
		m, ok := p.method(keys.Expand(n, "use"))
		if !ok {
			continue
		}
		p.checkName(n, &m.Name)
		p.checkUnique(n, "method", m.Name, names)
		if m.Use == Control && m.Training == nil && all[0].node == nil {
			all[0] = m
		} else {
			all = append(all, m)
		}
	}
	if n, taken := names[Control]; taken && all[0].node == nil {
		p.Errorf(n, "%q is the name of the net trained as the study says; give this entry another name", Control)
	}
	return all
}

func (p *parser) method(n *yaml.Node) (Method, bool) {
	use := keys.Child(n, "use")
	if use == nil || use.Kind != yaml.ScalarNode {
		p.Errorf(n, "a method is a name, or keys that include use, as in {use: saliency, name: SAL}")
		return Method{}, false
	}
	name, err := keys.Match("method", use.Value, MethodNames())
	if !p.Check(use, err) {
		return Method{}, false
	}
	m := NewMethod(name)
	m.node = n
	targets := []any{&m}
	if m.Options != nil {
		targets = append(targets, m.Options)
	}
	p.Decode(n, []string{"use", "training", "retraining", "select"}, targets...)
	p.Validate(n, m.Options)
	m.Select = p.selection(n)

	root := p.Root
	training, retraining := keys.Child(n, "training"), keys.Child(n, "retraining")
	if training != nil {
		m.Training = new(p.training(keys.Child(root, "training"), training))
	}
	if name != Control && (training != nil || retraining != nil) {
		m.Retraining = new(p.training(keys.Child(root, "training"), training, keys.Child(root, "retraining"), retraining))
	}
	if name == Control && (retraining != nil || m.Select != nil || m.Schedule != nil) {
		p.Errorf(n, "a control is never cut, so retraining, schedule and select do not apply")
	}
	return m, true
}

// checkName also composes the name's accents, so that it is one name however it was typed.
func (p *parser) checkName(n *yaml.Node, name *string) {
	*name = norm.NFC.String(*name)
	if strings.TrimSpace(*name) == "" || len(*name) > maxName || !utf8.ValidString(*name) || strings.ContainsFunc(*name, unicode.IsControl) {
		p.Errorf(n, "a name is one line of 1 to %d bytes, which %.80q is not", maxName, *name)
	}
}

func (p *parser) checkUnique(n *yaml.Node, what, name string, seen map[string]*yaml.Node) {
	if first, twice := seen[strings.ToLower(name)]; twice {
		p.Errorf(n, "a %s named %q is already on line %d; give this one its own name", what, name, first.Line)
	}
	seen[strings.ToLower(name)] = n
}

// stem returns a file's name without its folder and extension.
func stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name)
}
