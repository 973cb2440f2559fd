package client

import (
	"time"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// A State says where a study stands.
type State string

// A study has failed when every cell has ended and some of them failed.
const (
	Running   State = "running"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

var states = map[pb.StudyState]State{
	pb.StudyState_STUDY_STATE_RUNNING:   Running,
	pb.StudyState_STUDY_STATE_DONE:      Done,
	pb.StudyState_STUDY_STATE_FAILED:    Failed,
	pb.StudyState_STUDY_STATE_CANCELLED: Cancelled,
}

// Progress is a study at one moment. It has ended when Done + Failed = Total.
type Progress struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	State State  `json:"state"`

	Total   int `json:"total"`
	Done    int `json:"done"`   // durably recorded
	Reused  int `json:"reused"` // those of Done that were recorded before the latest submission
	Failed  int `json:"failed"`
	Running int `json:"running"`
	Workers int `json:"workers"`

	Arithmetic string     `json:"arithmetic,omitempty"`
	Waiting    string     `json:"waiting,omitempty"` // what holds cells up, if anything but busy workers does
	Conflicts  []Conflict `json:"conflicts,omitempty"`
	Submitted  time.Time  `json:"submitted"`
	Ended      time.Time  `json:"ended,omitzero"`
}

// A Conflict is a cell for which two workers gave different results. The first stands.
type Conflict struct {
	Cell   int    `json:"cell"`
	First  string `json:"first_worker"`
	Second string `json:"second_worker"`
}

func toProgress(m *pb.Study) Progress {
	if m == nil {
		return Progress{}
	}
	p := Progress{
		ID: m.Id, Name: m.Name, State: states[m.State], Arithmetic: m.Arithmetic, Waiting: m.Waiting,
		Total: int(m.Total), Done: int(m.Done), Reused: int(m.Reused), Failed: int(m.Failed),
		Running: int(m.Running), Workers: int(m.Workers), Submitted: m.SubmitTime.AsTime(),
	}
	if m.EndTime != nil {
		p.Ended = m.EndTime.AsTime()
	}
	for _, c := range m.Conflicts {
		p.Conflicts = append(p.Conflicts, Conflict{int(c.Index), c.FirstWorker, c.SecondWorker})
	}
	return p
}

// A Cluster is what its leader sees.
type Cluster struct {
	Term         uint64        `json:"term"` // rises at each election
	Coordinators []Coordinator `json:"coordinators"`
	Workers      []Worker      `json:"workers"`
}

// A Coordinator is one voter.
type Coordinator struct {
	ID        string `json:"id"`
	Address   string `json:"address"`
	Leader    bool   `json:"leader"`
	Reachable bool   `json:"reachable"`
}

// A Worker is a connected worker.
type Worker struct {
	Name       string   `json:"name"`
	Jobs       int      `json:"jobs"`
	Cells      int      `json:"cells"` // that it holds
	Memory     int64    `json:"memory_bytes,omitempty"`
	Arithmetic string   `json:"arithmetic"`
	CodePath   string   `json:"code_path"`
	Offers     []string `json:"offers,omitempty"`
}

func (c *Cluster) add(page *pb.GetClusterResponse) {
	c.Term, c.Coordinators = page.Term, nil
	for _, m := range page.Coordinators {
		c.Coordinators = append(c.Coordinators, Coordinator{m.Id, m.Address, m.Leader, m.Reachable})
	}
	for _, m := range page.Workers {
		c.Workers = append(c.Workers, Worker{m.Name, int(m.Jobs), int(m.Cells), m.MemoryBytes, m.Arithmetic, m.CodePath, m.Offers})
	}
}
