package replica

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/drover-sched/drover/client/mtls"
	"github.com/drover-sched/drover/internal/rpc"
	"github.com/drover-sched/drover/structs"
)

// peerTimeout bounds a call that a peer answers from its memory.
const peerTimeout = 2 * time.Second

// The methods between replicas.
const (
	swapStatus rpc.Method[status, status]   = rpc.PeerPrefix + "Status"
	swapKeys   rpc.Method[[]byte, []byte]   = rpc.PeerPrefix + "Keys"
	askTerm    rpc.Method[rpc.None, uint64] = rpc.PeerPrefix + "Term"
)

// Handle makes a server answer its peers.
func (r *Replica) Handle(s *rpc.Server) {
	swapStatus.Handle(s, r.answerStatus)
	swapKeys.Handle(s, r.answerKeys)
	askTerm.Handle(s, func(context.Context, rpc.None) (uint64, error) { return r.raft.CurrentTerm(), nil })
}

// dialer connects to the peer that a hello names, and adds this server's credentials to it.
func (r *Replica) dialer(hello rpc.Hello) rpc.Dialer {
	return rpc.Dialer{TLS: r.config.TLS, Refusal: r.lackOfProof(), Hello: func() rpc.Hello {
		r.pledging.Lock() // A founder's first message may be ready before its pledge is.
		defer r.pledging.Unlock()
		return rpc.Hello{From: r.id, To: hello.To, Cluster: r.clusterID(), JoinToken: r.config.JoinToken, Raft: hello.Raft}
	}}
}

// lackOfProof refuses all peers if access control is on and nothing tells a peer from a
// stranger. It applies to dialling too, as whoever answers is sent the state and the keys.
func (r *Replica) lackOfProof() error {
	if c := &r.config; c.DemandProof && c.TLS == nil && c.JoinToken == "" {
		return structs.ErrDenied.Withf("with access control on, servers need TLS or a join_token to know each other by")
	}
	return nil
}

// Admit judges a connection that claims to be a peer's. The first that is for raft
// makes a new server one of that cluster.
func (r *Replica) Admit(hello rpc.Hello, role mtls.Role) error {
	c := r.config
	theirs, ours := sha256.Sum256([]byte(hello.JoinToken)), sha256.Sum256([]byte(c.JoinToken))
	switch {
	case c.TLS != nil && role != mtls.RoleServer:
		return structs.ErrDenied.Withf("its certificate is a %s's, and only a server's can join the servers", role)
	case subtle.ConstantTimeCompare(theirs[:], ours[:]) != 1:
		return structs.ErrDenied.Withf("the two servers do not have the same join_token")
	case r.lackOfProof() != nil:
		return r.lackOfProof()
	case hello.To != r.id && (hello.To != "" || hello.Raft):
		return structs.ErrNotFound.Withf("this is server %s, not %.40q", r.id, hello.To)
	case hello.Raft:
		return r.pledge(hello.Cluster)
	}
	return r.checkCluster(hello.Cluster)
}

// target is a server to call. Its ID is empty until it is known.
type target struct{ id, address string }

// peerConns keeps a connection to each target. Its zero value is empty.
type peerConns struct {
	mu     sync.Mutex
	open   map[target]*rpc.Conn
	closed bool
}

func (r *Replica) newConn(to target) *rpc.Conn {
	return rpc.NewConn(rpc.Config{Addresses: []string{to.address}, Dialer: r.dialer(rpc.Hello{To: to.id}), Pinned: true})
}

func (r *Replica) connTo(to target) *rpc.Conn {
	c := &r.conns
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.open[to]; conn != nil {
		return conn
	}
	conn := r.newConn(to)
	switch {
	case c.closed:
		_ = conn.Close()
	case c.open == nil:
		c.open = map[target]*rpc.Conn{to: conn}
	default:
		c.open[to] = conn
	}
	return conn
}

// keep closes the connections to all but some targets.
func (c *peerConns) keep(wanted map[target]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.open, func(to target, conn *rpc.Conn) bool {
		if !wanted[to] {
			go conn.Close()
		}
		return !wanted[to]
	})
}

func (c *peerConns) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, conn := range c.open {
		_ = conn.Close()
	}
}

func (r *Replica) targetOf(s raft.Server) target {
	return target{string(s.ID), r.addressOf(string(s.ID), string(s.Address))}
}

// Peers returns a connection to each other server of the cluster.
func (r *Replica) Peers() (conns []*rpc.Conn) {
	for _, s := range r.servers() {
		if string(s.ID) != r.id {
			conns = append(conns, r.connTo(r.targetOf(s)))
		}
	}
	return conns
}

// withQuorum returns as soon as enough voters have done something that, with this
// server, they are a majority.
func (r *Replica) withQuorum(ctx context.Context, do func(context.Context, *rpc.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	servers := r.servers()
	answers, asked, agreed := make(chan error, len(servers)), 0, 0
	for _, s := range servers {
		if s.Suffrage != raft.Voter {
			continue
		}
		if asked++; string(s.ID) == r.id {
			answers <- nil
		} else {
			go func() { answers <- do(ctx, r.connTo(r.targetOf(s))) }()
		}
	}
	var failures error
	for range asked {
		if err := <-answers; err != nil {
			failures = errors.Join(failures, err)
		} else if agreed++; agreed > asked/2 {
			return nil
		}
	}
	return rpc.Elsewhere(structs.ErrUnavailable.Withf("only %d of %d servers answer: %v", agreed, asked, failures))
}
