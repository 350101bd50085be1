package state

// CommandTypes is every command that the log can hold.
var CommandTypes = commandTypes
