// Package protocol holds what rcf and a subject say to each other: the messages of
// docs/protocol.md, and the stream of lines that carries them.
//
//	conn := jsonrpc2.NewConn(ctx, protocol.NewStream(stdout, stdin), handler)
//	var subject protocol.InitializeResult
//	err := conn.Call(ctx, protocol.MethodInitialize, params, &subject)
package protocol
