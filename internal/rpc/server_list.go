package rpc

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

// serverList is the addresses that a caller was given, and those that it has learned since.
type serverList struct {
	given []string
	grows bool

	mu      sync.Mutex
	queue   []string // the next to try comes first
	learned uint32   // the digest of the last list from a server
}

// newServerList shuffles, so that callers spread over the servers.
func newServerList(given []string, grows bool) *serverList {
	l := &serverList{given: slices.Clone(given), grows: grows}
	l.learn(nil)
	return l
}

// learn keeps the order of those that it knew, so that one that has just failed stays last.
func (l *serverList) learn(listed []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.learned = digestOf(listed); !l.grows {
		listed = nil
	}
	all := slices.Concat(l.given, listed)
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	l.queue = slices.DeleteFunc(l.queue, func(address string) bool { return !slices.Contains(all, address) })
	for _, address := range all {
		if !slices.Contains(l.queue, address) {
			l.queue = slices.Insert(l.queue, 0, address)
		}
	}
}

// next returns the address whose turn it is.
func (l *serverList) next() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	address := l.queue[0]
	l.queue = append(l.queue[1:], address)
	return address
}

func (l *serverList) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queue)
}

func (l *serverList) digest() uint32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.learned
}

// digestOf is 0 for no addresses.
func digestOf(addresses []string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.Join(addresses, " ")))
}
