module mul(input [2:0] a, input [1:0] b, output [4:0] p);
  assign p = a * b;
endmodule
