// Package rpc is drover's protocol between programs and servers.
//
// A connection, in TLS if that is configured, opens with a greeting from each
// side. The one that dialled then says [Hello], and is admitted or refused. Unless
// it is for raft, the connection is then multiplexed by yamux. Each call has a
// stream of its own, so a blocking query holds up nothing, and closing the stream
// cancels the call. On it, each side sends one frame: a length (4 bytes), and then
// in MessagePack:
//
//	caller: a requestHeader, the request
//	server: a replyHeader, the reply
//
// After the reply to a [Tunnel], its stream goes on to carry bytes. While a
// [Standby] call lasts, the server may open streams too, each with one frame first:
//
//	server: the number that the caller gave its call, a header
package rpc

import (
	"errors"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	// The greeting's last byte is the protocol's version. Methods and fields can
	// be added without changing it.
	greeting = "drover rpc \x01"

	greetingTimeout = 10 * time.Second
	requestTimeout  = time.Minute // to receive one, and again to send its reply
	maxRequestBytes = 32 << 20
)

type requestHeader struct {
	Method  string
	Token   string
	ID      RequestID
	Servers uint32 // the digest of the last list of them that the caller was given
}

type replyHeader struct {
	Failure   *structs.Error
	Elsewhere bool
	Servers   []string // if the caller's list is out of date
}

func (h replyHeader) err() error {
	switch {
	case h.Failure == nil:
		return nil
	case h.Elsewhere:
		return Elsewhere(h.Failure)
	}
	return h.Failure
}

// Elsewhere marks an error as the trouble of one server at one moment, so that the
// same call may yet succeed at another.
func Elsewhere(err error) error { return elsewhere{err} }

// IsElsewhere reports whether an error is so marked. One that failed to reach a server is.
func IsElsewhere(err error) bool { return errors.As(err, new(elsewhere)) }

type elsewhere struct{ error }

func (e elsewhere) Unwrap() error { return e.error }

// AfterDoubt returns what to tell a caller whose request was repeated. A refusal for
// overload says that it had no effect, which is not known if an earlier attempt may have had one.
func AfterDoubt(earlier, last error) error {
	if earlier == nil || errors.Is(earlier, structs.ErrOverloaded) || !errors.Is(last, structs.ErrOverloaded) {
		return last
	}
	return structs.ErrUnavailable.Withf("%v; when it was repeated, %v", earlier, last)
}

// toFailure keeps an error's kind and problems across the wire.
func toFailure(err error) *structs.Error {
	if err == nil {
		return nil
	}
	if typed, ok := errors.AsType[*structs.Error](err); ok {
		return typed
	}
	return &structs.Error{Message: err.Error()}
}
