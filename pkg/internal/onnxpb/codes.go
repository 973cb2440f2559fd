// Package onnxpb holds the part of ONNX's protobuf schema that poda uses.
package onnxpb

// The element types of tensors.
const (
	Float  = 1
	Int32  = 6
	Int64  = 7
	String = 8
	Bool   = 9
	Double = 11
)

// The types of attributes.
const (
	AttributeInt     = 2
	AttributeInts    = 7
	AttributeStrings = 8
)

// MachineLearning is the domain of ONNX's operators for classical models.
const MachineLearning = "ai.onnx.ml"
