package dev.fanout.internal.aop;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Reports the calls and method references in one method whose receiver is the bean itself, and not, say, its injected
 * proxy. It follows the depth of the operand stack, and which of its slots hold the bean.
 */
final class CallsOnThis extends MethodVisitor {

    interface Listener {
        void called(String nameAndDescriptor, boolean onSuper);

        /** The bean is an argument of a static method or a constructor, which finds it in the given local variable. */
        void passed(String owner, String nameAndDescriptor, int variable);
    }

    /** Says that the bean is in a field, not a variable: in an inner class, or that of a Kotlin lambda or reference. */
    static final int IN_FIELD = -1;

    /** One letter per opcode for the slots that it adds to the stack: D is -1, E is 0, F is 1, and so on. */
    private static final String DEPTH_CHANGES =
            "EFFFFFFFFGGFFFGGFFEEEFGFGFEEEEEEEEEEEEEEEEEEEEDEDEDDDDDCDCDEEEEEEEEEEEEEEEEEEEEBABABBBBDCFFFGGGEDCDC"
                    + "DCDCDCDCDCDCDCDCEEEEDDDDDDDCDCDCEFEFDDEEFFDEDEEEBDDBBDDDDDDCCCCCCCCEFEDDDCDCDEEEEEEEEEEFEEEDEEDDEEDD";

    private final String beanDescriptor;
    private final int beanVariable;
    private final boolean isKotlin;
    private final Listener listener;
    private final BitSet holdsBean = new BitSet();
    private final BitSet copiesOfBean = new BitSet();
    private final Map<Label, Integer> depthAt = new HashMap<>();
    private int depth;

    /** {@code beanVariable} is the local variable that has the bean, or {@link #IN_FIELD}. */
    CallsOnThis(String beanDescriptor, int beanVariable, boolean isKotlin, Listener listener) {
        super(SpringAsmInfo.ASM_VERSION);
        this.beanDescriptor = beanDescriptor;
        this.beanVariable = beanVariable;
        this.isKotlin = isKotlin;
        this.listener = listener;
    }

    @Override
    public void visitVarInsn(int opcode, int variable) {
        if (opcode == Opcodes.ALOAD && (variable == beanVariable || copiesOfBean.get(variable))) {
            holdsBean.set(depth);
        } else if (opcode == Opcodes.ASTORE && isKotlin && depth > 0) {
            // An inline function keeps its receiver in a variable.
            copiesOfBean.set(variable, holdsBean.get(depth - 1));
        }
        visitInsn(opcode);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        boolean reads = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
        pop((reads ? 0 : size) + (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD ? 1 : 0));
        if (reads) {
            boolean isOuter = name.startsWith("this$") && descriptor.equals(beanDescriptor);
            holdsBean.set(depth, beanVariable == IN_FIELD && (isOuter || (isKotlin && name.equals("receiver"))));
            depth += size;
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean hasReceiver = opcode != Opcodes.INVOKESTATIC;
        if (!hasReceiver || name.equals("<init>")) {
            pass(owner, name + descriptor, descriptor, hasReceiver ? 1 : 0);
        }
        if (call(descriptor, hasReceiver) && hasReceiver) {
            listener.called(name + descriptor, opcode == Opcodes.INVOKESPECIAL);
        }
    }

    /** A bound method reference captures its receiver and nothing else. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        Handle target = arguments.length > 1 && arguments[1] instanceof Handle handle ? handle : null;
        if (target != null && target.getTag() == Opcodes.H_INVOKESTATIC) {
            pass(target.getOwner(), target.getName() + target.getDesc(), descriptor, 0);
        }
        if (call(descriptor, false) && target != null) {
            listener.called(target.getName() + target.getDesc(), false);
        }
    }

    /** The arguments on the stack become the callee's local variables, from {@code firstVariable} on. */
    private void pass(String owner, String callee, String descriptor, int firstVariable) {
        int bottom = depth - ((Type.getArgumentsAndReturnSizes(descriptor) >> 2) - 1);
        int slot = bottom < 0 ? -1 : holdsBean.nextSetBit(bottom);
        if (slot >= 0) {
            listener.passed(owner, callee, firstVariable + slot - bottom);
        }
    }

    /** Returns whether the first of the values that the call takes is the bean. */
    private boolean call(String descriptor, boolean hasReceiver) {
        int sizes = Type.getArgumentsAndReturnSizes(descriptor);
        int taken = (sizes >> 2) - (hasReceiver ? 0 : 1);
        boolean onBean = taken > 0 && taken <= depth && holdsBean.get(depth - taken);
        pop(taken);
        depth += sizes & 3;
        return onBean;
    }

    @Override
    public void visitInsn(int opcode) {
        pop('E' - DEPTH_CHANGES.charAt(opcode));
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        visitInsn(opcode);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        visitInsn(opcode);
    }

    @Override
    public void visitLdcInsn(Object constant) {
        depth += constant instanceof Long || constant instanceof Double ? 2 : 1;
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        pop(dimensions - 1);
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        visitInsn(opcode);
        depthAt.put(target, depth);
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
        visitSwitch(otherwise, cases);
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
        visitSwitch(otherwise, cases);
    }

    private void visitSwitch(Label otherwise, Label[] cases) {
        visitJumpInsn(Opcodes.TABLESWITCH, otherwise);
        for (Label each : cases) {
            depthAt.put(each, depth);
        }
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
        depthAt.put(handler, 1);
    }

    @Override
    public void visitLabel(Label label) {
        pop(depth - depthAt.getOrDefault(label, depth));
    }

    /** A negative count pushes. */
    private void pop(int slots) {
        int remaining = Math.max(depth - slots, 0);
        if (remaining < depth) {
            holdsBean.clear(remaining, depth);
        }
        depth = remaining;
    }
}
