package cell

import (
	"container/list"
	"sync"
)

// idleBytes is how much a cache keeps that no running cell uses, beyond the latest value.
const idleBytes = 16 << 20

// A cache lets concurrent cells share one copy of a value, made once.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[K, V]
	idle    list.List // of *entry, the oldest first
	bytes   int64     // in idle
}

type entry[K comparable, V any] struct {
	key   K
	bytes int64
	users int
	place *list.Element // in idle, when there are no users

	making sync.Mutex
	made   bool
	value  V
}

// get returns the value of key, which is about that many bytes, and keeps it until
// release is called. A failure is not kept: the next caller tries again.
func (c *cache[K, V]) get(key K, bytes int64, build func() (V, error)) (value V, release func(), err error) {
	e := c.acquire(key, bytes)
	e.making.Lock()
	defer e.making.Unlock()
	if !e.made {
		if e.value, err = build(); err != nil {
			c.release(e)
			return value, nil, err
		}
		e.made = true
	}
	return e.value, func() { c.release(e) }, nil
}

func (c *cache[K, V]) acquire(key K, bytes int64) *entry[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if c.entries == nil {
			c.entries = map[K]*entry[K, V]{}
		}
		const overhead = 8 << 10 // so that tiny values are few too
		e = &entry[K, V]{key: key, bytes: bytes + overhead}
		c.entries[key] = e
	} else if e.users == 0 {
		c.idle.Remove(e.place)
		c.bytes -= e.bytes
	}
	e.users++
	return e
}

func (c *cache[K, V]) release(e *entry[K, V]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	e.place = c.idle.PushBack(e)
	c.bytes += e.bytes
	for c.bytes > idleBytes+e.bytes {
		oldest := c.idle.Remove(c.idle.Front()).(*entry[K, V])
		c.bytes -= oldest.bytes
		delete(c.entries, oldest.key)
	}
}
