// Package codec is the MessagePack dialect of the log, snapshots and RPC.
//
// Structs are maps keyed by field name, so a reader skips fields that it does
// not know and leaves missing ones zero. Map keys are sorted, so equal values
// give equal bytes.
package codec

import (
	"io"

	msgpack "github.com/hashicorp/go-msgpack/v2/codec"
)

type (
	// Encoder writes values one after another.
	Encoder = msgpack.Encoder
	// Decoder reads what an Encoder wrote.
	Decoder = msgpack.Decoder
)

var handle = func() *msgpack.MsgpackHandle {
	h := &msgpack.MsgpackHandle{WriteExt: true}
	h.Canonical = true
	return h
}()

// NewEncoder returns an encoder that writes to w, which should be buffered.
func NewEncoder(w io.Writer) *Encoder { return msgpack.NewEncoder(w, handle) }

// NewDecoder returns a decoder that reads from r, which should be buffered.
func NewDecoder(r io.Reader) *Decoder { return msgpack.NewDecoder(r, handle) }

// NewBytesEncoder returns an encoder that overwrites *out, growing it as needed.
func NewBytesEncoder(out *[]byte) *Encoder { return msgpack.NewEncoderBytes(out, handle) }

// NewBytesDecoder returns a decoder that reads from data, and keeps none of it.
func NewBytesDecoder(data []byte) *Decoder { return msgpack.NewDecoderBytes(data, handle) }
