// Package podav1 holds poda's gRPC services and the messages that it sends and stores.
package podav1

import _ "embed"

// Descriptors is a FileDescriptorSet of this package's files, with their comments.
//
//go:embed descriptors.binpb
var Descriptors []byte
