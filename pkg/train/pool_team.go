package train

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

const (
	// teamBytes is the most that a team works in, to stay in the first-level cache.
	teamBytes = 24 << 10
	// thinBytes is the size below which a team mostly waits on its own results.
	// Two such teams take no longer on one core than on two.
	thinBytes = 6 << 10
	// turn is how long a team keeps its core if none of its nets stops.
	turn = 10 * time.Millisecond
	// patience is how long a net waits before it goes ahead of better choices.
	patience = time.Second
	// mostLanes bounds the problems that one core asks for.
	mostLanes = 64
)

// Lanes returns how many problems of this kind one core wants at once.
func Lanes(c Config, sizes []int) int {
	if !fusable(c, sizes) {
		return 1
	}
	bytes := kernel.OnlineRule{Inputs: sizes[0], Outputs: sizes[2]}.Bytes(sizes[1])
	if bytes > 4*teamBytes {
		return 1
	}
	// Several teams' worth: nets shrink as they are pruned, and some wait for a twin.
	return min(mostLanes, 4*teamBytes/bytes)
}

// A task is a net that waits for a team or trains in one.
type task struct {
	ctx context.Context
	*session
	*fused
	bytes   int
	since   time.Duration // when it joined its line
	left    chan struct{} // closed when no team will touch it again
	granted chan struct{} // closed when its caller has a core again
}

// A team is the tasks that one core trains in step.
type team struct {
	tasks    []*task
	bytes    int
	arrivals int64 // the pool's count when it formed
	kernel   *kernel.Online
}

// A line is the waiting tasks of one rule. The largest nets come first: they have
// the most pruning ahead of them, and must not be left to finish alone.
type line struct {
	rule  kernel.OnlineRule
	tasks []*task
	bytes int
}

func (p *Pool) lineFor(rule kernel.OnlineRule) *line {
	i := slices.IndexFunc(p.lines, func(l *line) bool { return l.rule == rule })
	if i < 0 {
		i, p.lines = len(p.lines), append(p.lines, &line{rule: rule})
	}
	return p.lines[i]
}

func (p *Pool) enqueue(t *task) {
	t.bytes, t.since = t.rule.Bytes(t.net.Units), p.clock()
	l := p.lineFor(t.rule)
	i := sort.Search(len(l.tasks), func(i int) bool { return l.tasks[i].net.Units < t.net.Units })
	l.tasks, l.bytes = slices.Insert(l.tasks, i, t), l.bytes+t.bytes
}

// withdraw takes a task out of its line, and reports whether it was waiting.
func (p *Pool) withdraw(t *task) bool {
	l := p.lineFor(t.rule)
	waited := remove(&l.tasks, t)
	if waited {
		l.bytes -= t.bytes
	}
	if len(l.tasks) == 0 {
		remove(&p.lines, l)
	}
	return waited
}

// dismiss sends a task's caller to the queue for a core.
func (p *Pool) dismiss(t *task) {
	p.callers = append(p.callers, t.granted)
	close(t.left)
}

// nextTeam takes a team out of the lines, if one should start now.
func (p *Pool) nextTeam() *team {
	if late := p.overdue(); len(late) > 0 {
		return p.draft(late, teamBytes)
	}
	// Callers go first, as they bring the nets that fill a team.
	if len(p.callers) > 0 {
		return nil
	}
	slices.SortStableFunc(p.lines, func(a, b *line) int { return b.bytes - a.bytes })
	for _, l := range p.lines {
		total, joins := l.bytes, false
		for _, other := range p.teams {
			if other.tasks[0].rule == l.rule {
				total, joins = total+other.bytes, joins || other.bytes+l.bytes <= thinBytes
			}
		}
		if !joins {
			return p.draft(l.tasks, min(teamBytes, max(thinBytes, total/p.jobs)))
		}
		p.arrivals.Add(1) // the thin team will stop and take them in
	}
	return nil
}

// overdue returns the line of the task that has waited longest, oldest first, if that is too long.
func (p *Pool) overdue() []*task {
	var late *line
	limit := p.clock() - patience
	for _, l := range p.lines {
		for _, t := range l.tasks {
			if t.since < limit {
				late, limit = l, t.since
			}
		}
	}
	if late == nil {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(late.tasks), func(a, b *task) int { return cmp.Compare(a.since, b.since) })
}

// draft forms a team of about so many bytes from the first candidates.
func (p *Pool) draft(candidates []*task, bytes int) *team {
	t := &team{arrivals: p.arrivals.Load(), kernel: new(kernel.Online)}
	for _, c := range candidates {
		if t.bytes >= bytes {
			break
		}
		t.tasks, t.bytes = append(t.tasks, c), t.bytes+c.bytes
	}
	for _, c := range t.tasks {
		p.withdraw(c)
	}
	if last := len(p.spare) - 1; last >= 0 {
		t.kernel, p.spare = p.spare[last], p.spare[:last]
	}
	p.teams = append(p.teams, t)
	return t
}

// train runs a team's turn, and gives its core and its tasks back.
func (p *Pool) train(t *team) {
	var nets []*kernel.OnlineNet
	for _, task := range t.tasks {
		// Nets that read the same rows go side by side.
		at := slices.IndexFunc(nets, func(n *kernel.OnlineNet) bool { return &n.X[0] == &task.net.X[0] })
		nets = slices.Insert(nets, max(0, at), &task.net)
	}
	t.kernel.Load(t.tasks[0].rule, nets)
	for start, stop := time.Now(), false; !stop; {
		t.kernel.Epoch()
		stop = time.Since(start) > turn || t.bytes < thinBytes && p.arrivals.Load() != t.arrivals
		for _, task := range t.tasks {
			task.record(task.progress())
			stop = stop || task.done()
		}
	}
	p.change(func(p *Pool) {
		for _, task := range t.tasks {
			if task.done() || task.ctx.Err() != nil {
				p.dismiss(task)
			} else {
				p.enqueue(task)
			}
		}
		remove(&p.teams, t)
		p.spare = append(p.spare, t.kernel)
		p.idle++
	})
}
