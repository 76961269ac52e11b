// Yosys has no gates of its own for A ** B. This rule for its `techmap` squares and multiplies.
(* techmap_celltype = "$pow" *)
module power (A, B, Y);
    parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
    parameter [B_WIDTH-1:0] _TECHMAP_CONSTMSK_B_ = 0, _TECHMAP_CONSTVAL_B_ = 0;
    input [A_WIDTH-1:0] A;
    input [B_WIDTH-1:0] B;
    output [Y_WIDTH-1:0] Y;

    // The bits of the exponent that are not always 0.
    localparam [B_WIDTH-1:0] LIVE = ~_TECHMAP_CONSTMSK_B_ | _TECHMAP_CONSTVAL_B_;

    wire [A_WIDTH+Y_WIDTH:0] base = {{(Y_WIDTH + 1){A_SIGNED ? A[A_WIDTH-1] : 1'b0}}, A};
    reg [Y_WIDTH-1:0] square, product;
    integer i;
    always @* begin
        square = base;
        product = 1;
        for (i = 0; i < B_WIDTH; i = i + 1) begin
            if (LIVE[i]) product = B[i] ? product * square : product;
            if (LIVE >> i + 1) square = square * square;
        end
    end

    // A negative exponent gives 0, unless the base is 1 or -1.
    wire is_unit = base == 1 || &base;
    assign Y = B_SIGNED && B[B_WIDTH-1] && !is_unit ? 0 : product;
endmodule
