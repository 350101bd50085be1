// Package rpc is drover's protocol between programs and servers.
//
// A connection opens with a greeting from each side, and is then multiplexed
// by yamux. Each call has a stream of its own, so a blocking query holds up
// nothing, and closing the stream cancels the call. On it, each side sends one
// frame: a length (4 bytes), and then in MessagePack:
//
//	caller: the method's name, the request
//	server: a failure or nil, the reply
//
// After the reply to a [Tunnel], its stream goes on to carry bytes. While a
// [Standby] call lasts, the server may open streams too, each with one frame first:
//
//	server: the number that the caller gave its call, a header
package rpc

import (
	"errors"
	"fmt"
	"io"
	"net"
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

// greet checks that the other side speaks this protocol.
func greet(conn net.Conn) error {
	theirs := make([]byte, len(greeting))
	_ = conn.SetDeadline(time.Now().Add(greetingTimeout)) // A broken connection shows below.
	_, err := io.WriteString(conn, greeting)
	if err == nil {
		_, err = io.ReadFull(conn, theirs)
	}
	switch name := len(greeting) - 1; {
	case err != nil || string(theirs[:name]) != greeting[:name]:
		return errors.Join(errors.New("the other side does not speak drover's RPC protocol"), err)
	case theirs[name] != greeting[name]:
		return fmt.Errorf("the other side speaks version %d of the RPC protocol, and this side version %d", theirs[name], greeting[name])
	}
	return conn.SetDeadline(time.Time{})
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
