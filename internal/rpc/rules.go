package rpc

// rules is who may call each method.
type rules struct{}
